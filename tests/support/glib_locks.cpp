// Tells ThreadSanitizer how GLib and GStreamer order threads. They are built without it, and use
// futexes and atomics that it cannot see. Each function here stands in front of theirs.
#ifdef __SANITIZE_THREAD__

#include <dlfcn.h>
#include <gst/gst.h>
#include <sanitizer/tsan_interface.h>

#define REAL(name)                                                                                 \
    static const auto real = reinterpret_cast<decltype(&name)>(dlsym(RTLD_NEXT, #name))

#define LOCK(name, Type)                                                                           \
    void name(Type* object)                                                                        \
    {                                                                                              \
        REAL(name);                                                                                \
        real(object);                                                                              \
        __tsan_acquire(object);                                                                    \
    }
#define UNLOCK(name, Type)                                                                         \
    void name(Type* object)                                                                        \
    {                                                                                              \
        REAL(name);                                                                                \
        __tsan_release(object);                                                                    \
        real(object);                                                                              \
    }
#define UNREF(name, Type)                                                                          \
    void name(Type* object)                                                                        \
    {                                                                                              \
        REAL(name);                                                                                \
        __tsan_release(object);                                                                    \
        __tsan_acquire(object);                                                                    \
        real(object);                                                                              \
    }

LOCK(g_mutex_lock, GMutex)
LOCK(g_rec_mutex_lock, GRecMutex)
UNLOCK(g_mutex_unlock, GMutex)
UNLOCK(g_rec_mutex_unlock, GRecMutex)
UNREF(g_object_unref, void)
UNREF(gst_mini_object_unref, GstMiniObject)

void g_cond_wait(GCond* condition, GMutex* mutex)
{
    REAL(g_cond_wait);
    __tsan_release(mutex);
    real(condition, mutex);
    __tsan_acquire(mutex);
}

gboolean g_cond_wait_until(GCond* condition, GMutex* mutex, gint64 end)
{
    REAL(g_cond_wait_until);
    __tsan_release(mutex);
    const gboolean was_signalled = real(condition, mutex, end);
    __tsan_acquire(mutex);
    return was_signalled;
}

#endif
