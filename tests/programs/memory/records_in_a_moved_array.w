// Whole records are copied to and from where an array has been moved.
typedef struct { xp tag; xp pair[2]; } item;
item view[2], lone;
xp under[6] = {1, 2, 3, 4, 5, 6};
view.base = under.base;
lone = view[1];
lone.tag = 9;
view[0] = lone;
// expect under = 9 5 6 4 5 6
