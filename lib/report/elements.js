// Builds elements. Strings become text nodes, so nothing here ever parses the user's text as HTML.

const byId = (id) => document.getElementById(id);

// `description` is a tag and its classes, as in "div.row.hot".
function element(description, ...children) {
    const [tag, ...classes] = description.split(".");
    const made = document.createElement(tag);
    made.classList.add(...classes);
    made.append(...children.flat().filter((child) => child));
    return made;
}

function button(description, onClick, ...children) {
    const made = element(description, ...children);
    made.addEventListener("click", onClick);
    return made;
}

function pressed(made, isPressed) {
    made.setAttribute("aria-pressed", isPressed);
    return made;
}

function swatch(color) {
    const made = element("i.swatch");
    made.style.background = color;
    return made;
}

// `parts` are pairs of a class and an amount, drawn as shares of `whole`.
function bar(parts, whole) {
    return element("span.bar", parts.filter(([, amount]) => amount > 0).map(([kind, amount]) => {
        const part = element(`i.${kind}`);
        part.style.width = `${100 * amount / whole}%`;
        return part;
    }));
}

const wholeNumber = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 }).format;
const shortNumber =
    new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 }).format;
const percent = (share) => `${(100 * share).toFixed(1)}%`;
const counted = (count, noun) => `${wholeNumber(count)} ${noun}${count === 1 ? "" : "s"}`;
