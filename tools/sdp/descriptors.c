// SPDX-License-Identifier: GPL-2.0
/*
 * The library's table of descriptors, and the replacements of the calls that close or duplicate
 * one. Each duplicate of a TCP listener gets its own duplicate of the SDP listener, so the kernel
 * does the reference counting.
 *
 * The table has no lock, because a signal handler may call any of these functions. An entry
 * belongs to the thread that is using its descriptor.
 */
#include <limits.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>

#include "preload.h"

/* This is the default of fs.nr_open. Only the entries in use take memory. */
#define MAX_DESCRIPTORS	(1024 * 1024)
/* Hidden descriptors start here, because programs expect to get the lowest numbers. */
#define FIRST_HIDDEN_FD	200

enum fd_kind {
	FD_PLAIN,
	FD_TCP_LISTENER,
	FD_SDP_LISTENER,
};

struct fd_entry {
	atomic_int kind;	/* enum kind */
	int partner;		/* the other listener of a pair */
	pthread_mutex_t *accept_lock;
	bool watched;
	struct epoll_watch watch;
	bool has_copy;		/* the descriptor has, or once had, a duplicate */
	/*
	 * The SO_COOKIE of a socket that must stay on TCP. A flag would not do, because fclose()
	 * frees a descriptor without our knowledge.
	 */
	uint64_t tcp_only;
};

/* This is set once. A thread that still sees NULL has no entry to find yet. */
static struct fd_entry *table;
static atomic_int sdp_listeners, highest_paired = -1, highest_copied = -1;
/*
 * The process that the table describes. A child of vfork() shares our memory but has descriptors
 * of its own, so it must not change the table.
 */
static pid_t owner;

static struct fd_entry *fd_entry_find(int fd)
{
	return table && fd >= 0 && fd < MAX_DESCRIPTORS ? &table[fd] : NULL;
}

static void take_ownership(void)
{
	owner = getpid();
}

/* This is a constructor, since the first caller to need the table may be a child of vfork(). */
[[gnu::constructor]] static void follow_forks(void)
{
	if (!owner && !pthread_atfork(NULL, NULL, take_ownership))
		take_ownership();
}

static void make_table(void)
{
	void *memory = mmap(NULL, MAX_DESCRIPTORS * sizeof(struct fd_entry), PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	follow_forks();
	if (memory != MAP_FAILED && owner)
		table = memory;
}

static struct fd_entry *fd_entry_get(int fd)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, make_table);
	return fd_entry_find(fd);
}

static enum fd_kind kind_of(int fd)
{
	return fd_entry_find(fd) ? table[fd].kind : FD_PLAIN;
}

static bool is_ours(int fd, enum fd_kind kind)
{
	return kind_of(fd) == kind && owner == getpid();
}

int sdp_listener_of(int fd)
{
	return kind_of(fd) == FD_TCP_LISTENER ? table[fd].partner : -1;
}

bool has_sdp_listeners(void)
{
	return sdp_listeners;
}

pthread_mutex_t *listener_accept_lock(int fd)
{
	return table[fd].accept_lock;
}

static void atomic_max(atomic_int *highest, int fd)
{
	int seen = *highest;

	while (seen < fd && !atomic_compare_exchange_weak(highest, &seen, fd))
		;
}

/* Returns 0 if @fd is not a socket. */
static uint64_t cookie_of(int fd)
{
	socklen_t size = sizeof(uint64_t);
	int saved = errno;
	uint64_t cookie;

	if (getsockopt(fd, SOL_SOCKET, SO_COOKIE, &cookie, &size))
		cookie = 0;
	errno = saved;
	return cookie;
}

void keep_on_tcp(int fd)
{
	uint64_t cookie = cookie_of(fd);
	int other;

	if (!fd_entry_get(fd))
		return;
	table[fd].tcp_only = cookie;
	for (other = 0; table[fd].has_copy && other <= highest_copied; other++)
		if (table[other].has_copy && cookie_of(other) == cookie)
			table[other].tcp_only = cookie;
}

bool must_stay_on_tcp(int fd)
{
	uint64_t cookie;
	int other;

	if (!fd_entry_find(fd) || (!table[fd].tcp_only && !table[fd].has_copy))
		return false;
	cookie = cookie_of(fd);
	for (other = 0; table[fd].has_copy && other <= highest_copied; other++)
		if (other != fd && table[other].has_copy && cookie_of(other) == cookie)
			return true;
	return table[fd].tcp_only == cookie;
}

/* Pair the TCP listener @fd with a new, hidden duplicate of @sdp_listener. */
static bool pair_listeners(int fd, int sdp_listener, pthread_mutex_t *accept_lock)
{
	int copy = libc()->fcntl(sdp_listener, F_DUPFD_CLOEXEC, FIRST_HIDDEN_FD);

	if (copy < 0)
		copy = libc()->fcntl(sdp_listener, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	if (!fd_entry_find(fd) || !fd_entry_find(copy)) {
		libc()->close(copy);
		return false;
	}
	table[copy].partner = fd;
	table[copy].kind = FD_SDP_LISTENER;
	table[fd].partner = copy;
	table[fd].accept_lock = accept_lock;
	table[fd].kind = FD_TCP_LISTENER;
	atomic_max(&highest_paired, fd);
	atomic_max(&highest_paired, copy);
	sdp_listeners++;
	return true;
}

/* The lock is never freed: other processes, and threads that are in accept(), may be using it. */
static pthread_mutex_t *make_accept_lock(void)
{
	pthread_mutex_t *lock = mmap(NULL, sizeof(*lock), PROT_READ | PROT_WRITE,
				     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pthread_mutexattr_t shared;

	if (lock == MAP_FAILED)
		return NULL;
	pthread_mutexattr_init(&shared);
	pthread_mutexattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
	pthread_mutexattr_setrobust(&shared, PTHREAD_MUTEX_ROBUST);
	pthread_mutex_init(lock, &shared);
	return lock;
}

bool sdp_listener_attach(int fd, int sdp_listener)
{
	/*
	 * Later listeners with the same descriptor reuse its lock, which bounds the number of
	 * locks.
	 */
	pthread_mutex_t *lock = fd_entry_get(fd) ? table[fd].accept_lock ?: make_accept_lock() :
						   NULL;

	if (!lock || !pair_listeners(fd, sdp_listener, lock))
		return false;
	libc()->close(sdp_listener);
	return true;
}

/* Returns the SDP listener's descriptor, which is still open. */
static int unpair_listeners(int fd)
{
	int sdp_listener = table[fd].partner;

	table[fd].kind = FD_PLAIN;
	table[sdp_listener].kind = FD_PLAIN;
	sdp_listeners--;
	return sdp_listener;
}

/*
 * Close the SDP listener of @fd. It is removed from the epoll set explicitly, because closing
 * does not do that while another process has it open.
 */
void sdp_listener_detach(int fd)
{
	int expected = FD_TCP_LISTENER;

	if (!atomic_compare_exchange_strong(&table[fd].kind, &expected, FD_PLAIN))
		return;
	if (table[fd].watched)
		libc()->epoll_ctl(table[fd].watch.epoll_fd, EPOLL_CTL_DEL, table[fd].partner, NULL);
	libc()->close(unpair_listeners(fd));
}

bool epoll_watch_remove(int fd, struct epoll_watch *watch)
{
	if (!fd_entry_find(fd) || !table[fd].watched)
		return false;
	*watch = table[fd].watch;
	return !libc()->epoll_ctl(watch->epoll_fd, EPOLL_CTL_DEL, fd, NULL);
}

/* Record that @fd has joined an epoll set or, if @watch is NULL, that it has left. */
void epoll_watch_record(int fd, const struct epoll_watch *watch)
{
	struct fd_entry *entry = watch ? fd_entry_get(fd) : fd_entry_find(fd);

	if (entry && watch) {
		if (entry->watched && entry->watch.epoll_fd != watch->epoll_fd)
			keep_on_tcp(fd);
		entry->watch = *watch;
		entry->watched = true;
	} else if (entry && entry->watched && owner == getpid()) {
		entry->watched = false;
	}
}

static void fd_entry_clear(int fd)
{
	epoll_watch_record(fd, NULL);
	if (is_ours(fd, FD_TCP_LISTENER))
		libc()->close(unpair_listeners(fd));
}

EXPORT int close(int fd)
{
	/* Some daemons close every descriptor that they do not know. Keep the hidden ones open. */
	if (is_ours(fd, FD_SDP_LISTENER)) {
		errno = EBADF;
		return -1;
	}
	fd_entry_clear(fd);
	return libc()->close(fd);
}

/*
 * Close, one by one, the descriptors from @first on that may be paired. Returns the first
 * descriptor that is left for the caller to close.
 */
static unsigned int close_paired(unsigned int first, unsigned int last)
{
	for (; has_sdp_listeners() && first <= last && first <= (unsigned int)highest_paired;
	     first++)
		close(first);
	return first;
}

EXPORT int close_range(unsigned int first, unsigned int last, int flags)
{
	unsigned int rest = flags ? first : close_paired(first, last);

	return rest > last && first <= last ? 0 : libc()->close_range(rest, last, flags);
}

EXPORT void closefrom(int first)
{
	libc()->closefrom(close_paired(first < 0 ? 0 : first, INT_MAX));
}

/* @copy is the result of a call that duplicates @fd. */
static int track_dup(int fd, int copy)
{
	int saved = errno;

	if (copy < 0 || copy == fd)
		return copy;
	/*
	 * The program has overwritten a hidden descriptor, so that listener goes on with TCP
	 * alone.
	 */
	if (is_ours(copy, FD_SDP_LISTENER))
		unpair_listeners(table[copy].partner);
	fd_entry_clear(copy);
	if (is_ours(fd, FD_TCP_LISTENER))
		pair_listeners(copy, table[fd].partner, table[fd].accept_lock);
	if (cookie_of(fd) && fd_entry_get(fd) && fd_entry_find(copy) && owner == getpid()) {
		table[fd].has_copy = true;
		table[copy].has_copy = true;
		table[copy].tcp_only = table[fd].tcp_only;
		atomic_max(&highest_copied, fd > copy ? fd : copy);
	}
	errno = saved;
	return copy;
}

EXPORT int dup(int fd)
{
	return track_dup(fd, libc()->dup(fd));
}

EXPORT int dup2(int fd, int copy)
{
	return track_dup(fd, libc()->dup2(fd, copy));
}

EXPORT int dup3(int fd, int copy, int flags)
{
	return track_dup(fd, libc()->dup3(fd, copy, flags));
}

EXPORT int fcntl(int fd, int command, ...)
{
	va_list args;
	int ret;

	va_start(args, command);
	ret = libc()->fcntl(fd, command, va_arg(args, void *));
	va_end(args);
	return command == F_DUPFD || command == F_DUPFD_CLOEXEC ? track_dup(fd, ret) : ret;
}

[[gnu::alias("fcntl")]]
EXPORT int fcntl64(int fd, int command, ...);
