// GLib makes its locale on first use, under a lock, and a thread that has waited for a lock may
// find errno set. Linking this file makes that rare case certain.
#include <dlfcn.h>
#include <errno.h>
#include <locale.h>

__attribute__((visibility("default"))) locale_t newlocale(int category_mask, const char *locale,
                                                          locale_t base) {
    locale_t (*real)(int, const char *, locale_t) = NULL;
    *(void **)&real = dlsym(RTLD_NEXT, "newlocale");
    locale_t made = real(category_mask, locale, base);
    errno = EAGAIN;
    return made;
}
