// Finds the best form of one nest, and puts it behind the run-time tests that it needs.
#include "compiler/tungsten/loops/nest.h"

#include "compiler/tungsten/loops/audit.h"
#include "compiler/tungsten/loops/search.h"

// The search's work is kept in step with the size of each nest.
enum { FUEL_PER_NODE = 300, LEAST_FUEL = 20000 };

static const char *describe(Tuner *tuner, unsigned changes) {
    static const char *const texts[] = {
#define X(name, text) text,
        CHANGES(X)
#undef X
    };
    const char *text = changes ? NULL : "simplified";
    for (int i = 0; i < CHANGE_COUNT; i++)
        if (changes >> i & 1)
            text = text ? arena_printf(tuner->arena, "%s, %s", text, texts[i]) : texts[i];
    return text;
}

// How often its innermost statements run, in the loop that runs them most.
static double count_elements(Tuner *tuner, const Scope *scope, const Stmt *list) {
    double most = 1;
    EACH_STATEMENT (stmt, list) {
        Parts parts;
        find_parts(stmt, &parts);
        bool repeats = stmt->kind == STMT_LOOP;
        const Scope *inside = repeats ? scope_in_loop(tuner, scope, stmt) : scope;
        for (int i = 0; i < 2 && parts.lists[i]; i++) {
            double inner = count_elements(tuner, inside, parts.lists[i]);
            most = MAX(most, inner * (repeats ? typical_rounds(tuner, scope, stmt) : 1));
        }
    }
    return most;
}

typedef struct Contents {
    Tuner *tuner;
    bool elements, runtime_addresses, registers;
} Contents;

static bool note_contents(const Expr *expr, void *context) {
    Contents *contents = context;
    if (!is_element(expr)) return false;
    const Variable *variable = expr->place->variable;
    contents->elements = true;
    contents->runtime_addresses |= has_runtime_address(variable);
    contents->registers |=
        has_runtime_address(variable) && may_be_register(contents->tuner, variable);
    return false;
}

static const Stmt *body_of(const Stmt *loop) {
    return loop->kind == STMT_LOOP ? loop->loop.body : loop->branch.body;
}

static bool has_call(const Expr *expr, G_GNUC_UNUSED void *context) {
    return expr->kind == EXPR_CALL;
}

static bool is_changed_by_preparing(const Stmt *stmt, G_GNUC_UNUSED void *context) {
    return stmt->kind == STMT_WHILE || any_own_expr(stmt, has_call, NULL);
}

static bool is_speculative(const Stmt *stmt, G_GNUC_UNUSED void *context) {
    return stmt->kind == STMT_IF ? stmt->branch.likely
                                 : stmt->kind == STMT_LOOP && constant_rounds(stmt) == UNSET;
}

static bool speculates(const Stmt *list) {
    return any_statement(AS_BLOCK(list), is_speculative, NULL);
}

static bool is_vector(const Scope *scope, const Stmt *stmt, void *tuner) {
    return stmt->kind == STMT_LOOP && is_vector_nest(tuner, scope, stmt);
}

// One nest, at the stages of its tuning.
typedef struct Nest {
    const KnownValues *values; // before it
    const Stmt *written, *prepared;
    double elements; // as `count_elements` gives
    bool may_reach_registers;
    bool varies_in_length; // a gain depends on bounds that only a loop inside it can test
} Nest;

static Form search_nest(Tuner *tuner, const Nest *nest, const Stmt **simple) {
    tuner->fuel = LEAST_FUEL + FUEL_PER_NODE * count_nodes(nest->prepared);
    g_array_set_size(tuner->guesses, 0);
    *simple = simplify_list(tuner, NULL, nest->values, nest->prepared);
    guess_ranges(tuner, NULL, AS_BLOCK(*simple), tuner->guesses);
    Form form = improve_nest(tuner, nest->values, *simple);
    if (form.changes) form.code = simplify_list(tuner, NULL, nest->values, form.code);
    return form;
}

static bool gains(Cost after, Cost before, double share) {
    enum { LEAST_CYCLES = 8 };
    return after.cycles < share * before.cycles - LEAST_CYCLES;
}

// Whether it would be compiled just as it was written, if it were not rewritten.
static bool has_no_lesser_tuning(Tuner *tuner, const Nest *nest) {
    if (any_statement(nest->written, is_changed_by_preparing, NULL))
        return !holds_loop(body_of(nest->written));
    return !hoist_in_nest(tuner, NULL, (Form){.code = nest->prepared}).changes;
}

// An estimate can be out, so it must show a clear gain, and more for a form that rests on a guess.
// A smaller gain will do if a dry run can compare the form with all that it might lose to.
static bool is_worth_trying(Tuner *tuner, const Nest *nest, Form *form, Cost after, Cost before) {
    if (form->changes & (BIT(TESTED_OVERLAP) | BIT(TESTED_RANGES)))
        return gains(after, before, 0.65);
    form->is_close_call = !gains(after, before, 0.8);
    return !form->is_close_call ||
           (gains(after, before, 0.96) && has_no_lesser_tuning(tuner, nest));
}

static bool take_memory(Tuner *tuner, Cost after, Cost before) {
    int growth = INSTRUCTION_WORDS * MAX(after.instructions - before.instructions, 0);
    bool fits = growth + after.words <= tuner->spare_words;
    if (fits) tuner->spare_words -= growth + (tuner->spells_out ? after.words : 0);
    tuner->lacks_memory = !fits;
    return fits;
}

// Adds to `*kept` the conjuncts of a test that do not follow from `known`, which may be NULL.
static void add_unless_implied(Tuner *tuner, const Expr **kept, const Expr *test,
                               const Expr *known) {
    if (is_operation(test, OPERATOR_AND)) {
        for (int i = 0; i < 2; i++) add_unless_implied(tuner, kept, operand(test, i), known);
        return;
    }
    const Scope *scope =
        known ? scope_in_arm(tuner, NULL, add_if(tuner, &(List){0}, known, NULL, NULL), true)
              : NULL;
    const Expr *folded = fold(tuner, scope, test);
    if (!is_constant(folded) || !folded->bits) *kept = make_both(tuner, *kept, test);
}

// Finishes the form for the runs that pass the tests. The others get the nest as it was written.
static Form with_fallback(Tuner *tuner, const Nest *nest, Form form, const Expr *lengths,
                          const Expr *overlap) {
    const Expr *test = lengths;
    if (is_lone(form.code, STMT_IF) && form.code->branch.likely) { // one fallback does for both
        const Expr *ranges = form.code->branch.condition;
        test = NULL;
        if (lengths) add_unless_implied(tuner, &test, lengths, ranges);
        add_unless_implied(tuner, &test, ranges, test);
        form.code = form.code->branch.body;
    }
    Stmt *versions = add_if(tuner, &(List){0}, test, form.code, NULL);
    const Scope *scope = test ? scope_in_arm(tuner, NULL, versions, true) : NULL;
    if (lengths) form.code = simplify_list(tuner, scope, nest->values, form.code);
    form = finish_nest(tuner, scope, form);
    versions->branch.condition = overlap ? make_both(tuner, test, overlap) : test;
    versions->branch.body = form.code;
    // The block marks what is left as it was written.
    Stmt fallback = {STMT_BLOCK, nest->written->span,
                     .block.body = add(tuner, &(List){0}, nest->written)};
    versions->branch.otherwise = add(tuner, &(List){0}, &fallback);
    versions->branch.likely = true;
    form.code = versions;
    return form;
}

// What the nest takes as written, given its estimate and what simplifying it has brought to light.
static double believed_cycles(Tuner *tuner, Nest *nest, const Stmt *simple, Cost written) {
    // Until then, where a `while` starts was not known.
    double seen = count_elements(tuner, NULL, nest->prepared);
    nest->elements = MAX(seen, count_elements(tuner, NULL, simple));
    double growth = nest->elements / seen, cycles = growth * written.cycles;
    // The later passes simplify scalar code too, so only a large gain from that is believed.
    Cost simplified = estimate(tuner, NULL, simple);
    bool is_alike = simplified.ideal <= growth * written.ideal && simplified.cycles > cycles / 2;
    return is_alike && !nest->may_reach_registers ? MIN(cycles, simplified.cycles) : cycles;
}

// False if the nest is better as it is. If `apart`, the form is for arrays that a test finds so.
static bool choose_form(Tuner *tuner, Nest *nest, bool apart, Form *form) {
    const Stmt *simple;
    tuner->apart = apart;
    *form = search_nest(tuner, nest, &simple);
    Rivals rivals = {form->code, nest->prepared, apart, nest->may_reach_registers};
    Cost tuned, written;
    price_rivals(tuner, &rivals, &tuned, &written);
    const Expr *overlap = NULL, *lengths;
    if (apart) {
        overlap = test_of_overlap(tuner, form->code) ?: test_of_overlap(tuner, nest->prepared);
        if (!overlap || is_constant(overlap)) return false;
        tuned.cycles += 2 * scalar_cycles(tuner, overlap);
        form->changes |= BIT(TESTED_OVERLAP);
    }
    written.cycles = believed_cycles(tuner, nest, simple, written);
    rivals.written = simple;
    if (!is_worth_trying(tuner, nest, form, tuned, written)) return false;
    if (!test_of_lengths(tuner, &rivals, &lengths)) {
        nest->varies_in_length = true;
        return false;
    }
    if (lengths) form->changes |= BIT(TESTED_LENGTHS);
    if (lengths || overlap) tuned.instructions += written.instructions;
    if (!take_memory(tuner, tuned, written)) return false;
    form->cycles = tuned.cycles;
    tuner->apart = apart;
    *form = lengths || overlap ? with_fallback(tuner, nest, *form, lengths, overlap)
                               : finish_nest(tuner, NULL, *form);
    tuner->apart = false;
    return true;
}

// An array with a run-time address is first taken to lie apart from the others.
static bool find_rewrite(Tuner *tuner, Nest *nest, Contents contents, Form *form) {
    const Expr *test = contents.runtime_addresses ? test_of_overlap(tuner, nest->prepared) : NULL;
    bool may_overlap = contents.runtime_addresses && !(test && is_constant(test));
    return (may_overlap && choose_form(tuner, nest, true, form)) ||
           (!contents.registers && choose_form(tuner, nest, false, form));
}

static const char *describe_with_rate(Tuner *tuner, const Nest *nest, Form form) {
    char figure[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(figure, sizeof figure, "%.3g", form.cycles / nest->elements);
    return arena_printf(tuner->arena, "%s; about %s cycles an element in all",
                        describe(tuner, form.changes), figure);
}

void tune_nest(Tuner *tuner, const KnownValues *values, Stmt *stmt, int depth) {
    tuner->fuel = LEAST_FUEL;
    const Stmt *written = add(tuner, &(List){0}, stmt),
               *prepared = prepare_nest(tuner, stmt, depth);
    Contents contents = {.tuner = tuner};
    any_expr(AS_BLOCK(prepared), note_contents, &contents);
    if (!contents.elements) { // it may be meant as a delay
        stmt->stays_scalar = true;
        return;
    }
    Nest nest = {values, written, prepared, .may_reach_registers = contents.registers};
    Form form;
    const char *rewrites;
    if (!g_hash_table_contains(tuner->withdrawn, span_key(stmt->span)) &&
        find_rewrite(tuner, &nest, contents, &form)) {
        rewrites = describe_with_rate(tuner, &nest, form);
    } else if (contents.registers || (nest.varies_in_length && holds_loop(body_of(stmt)))) {
        return;
    } else if (any_statement(stmt, is_changed_by_preparing, NULL)) {
        stmt->stays_scalar = true;
        EACH_STATEMENT (part, prepared)
            stmt->stays_scalar &= !any_in_scope(tuner, NULL, part, is_vector, tuner);
        return;
    } else {
        form = finish_nest(tuner, NULL, (Form){.code = prepared});
        rewrites = form.changes ? describe(tuner, form.changes) : NULL;
    }
    *stmt = (Stmt){STMT_BLOCK, stmt->span, .block = {.body = form.code, .rewrites = rewrites}};
    TunedNest tuned = {stmt, written, speculates(form.code) || speculates(prepared),
                       form.is_close_call};
    g_array_append_val(tuner->nests, tuned);
}
