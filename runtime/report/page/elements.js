// Builds elements. Strings become text nodes, so nothing here ever parses the user's text as HTML.

const byId = (id) => document.getElementById(id);

const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

// The style sheet has the one color of each kind of time.
const inks = {};
const inkOf = (name) => inks[name] ??= getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

// `description` is a tag and its classes, as in "div.row.hot".
function element(description, ...children) {
    const [tag, ...classes] = description.split(".");
    const made = document.createElement(tag);
    made.classList.add(...classes);
    made.append(...children.flat(Infinity).filter((child) => child));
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

const keyItem = (kind, text) => element("span.item", element(`i.swatch.${kind}`), text);

// The first few of `items`, each as `describe` makes it, and a button for more.
function shortList(items, describe, first = 8) {
    const list = element("div");
    let shown = 0;
    const more = button("button.more", () => {
        const next = list.children[shown - 1];
        show(200);
        next.nextElementSibling.focus();
    });
    const show = (count) => {
        list.append(...items.slice(shown, shown + count).map((item, index) => describe(item, shown + index)), more);
        shown = Math.min(shown + count, items.length);
        more.textContent = `Show more (${wholeNumber(items.length - shown)} left)`;
        if (shown === items.length) more.remove();
    };
    show(first);
    return list;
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

// With three significant digits, however small it is.
const significant = (value, digits = 3) => `${+value.toPrecision(digits)}`;
const percent = (share, digits) => `${significant(100 * share, digits)}%`;

// Both ends of a range, with enough digits to tell them apart.
function rangeTexts(least, most, format) {
    let digits = 3;
    while (digits < 10 && least !== most && format(least, digits) === format(most, digits)) digits++;
    return [format(least, digits), format(most, digits)];
}

const counted = (count, noun) => `${wholeNumber(count)} ${noun}${count === 1 ? "" : "s"}`;
