/* Joining heapsim, and leaving it. A process connects to heapsim's socket, is
 * sent descriptors for its memory, maps them and closes them. */

#include "interposer.h"

#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>

/* Its value is the secret and then the socket's name. It is a copy, since a
 * program may clear its environment. */
#define VARIABLE "HEAPSIM_LINK"
char link_variable[128] = VARIABLE "=";
static char *const secret = link_variable + sizeof VARIABLE;

/* dial returns a connected socket, or -1. */
static int dial(int flags) {
  struct sockaddr_un address = {AF_UNIX};
  size_t length = stpcpy(address.sun_path + 1, secret + SECRET_BYTES) - (char *)&address;
  int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | flags, 0);
  while (fd >= 0 && syscall(SYS_connect, fd, &address, length) != 0) {
    if (errno == EINTR) continue;
    close_descriptor(fd);
    return -1;
  }
  return fd;
}

bool heapsim_lives(void) {
  int saved = errno, fd = dial(SOCK_NONBLOCK);
  bool lives = fd >= 0 || errno != ECONNREFUSED;
  if (fd >= 0) close_descriptor(fd);
  errno = saved;
  return lives;
}

/* greet returns how many descriptors heapsim has sent: a channel, and perhaps an arena. */
static int greet(uint32_t parent, int fds[2]) {
  int fd = dial(0);
  if (fd < 0) return 0;
  struct hello hello = {parent};
  memcpy(hello.secret, secret, SECRET_BYTES);
  _Alignas(struct cmsghdr) char control[CMSG_SPACE(2 * sizeof(int))];
  struct msghdr reply = {.msg_iov = &(struct iovec){&hello, 1}, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
  long got = syscall(SYS_sendto, fd, &hello, sizeof hello, MSG_NOSIGNAL, 0, 0);
  if (got > 0)
    while ((got = syscall(SYS_recvmsg, fd, &reply, MSG_CMSG_CLOEXEC)) < 0 && errno == EINTR) continue;
  close_descriptor(fd);

  struct cmsghdr *rights = got > 0 ? CMSG_FIRSTHDR(&reply) : 0;
  if (!rights) return 0;
  size_t bytes = rights->cmsg_len - CMSG_LEN(0);
  memcpy(fds, CMSG_DATA(rights), bytes);
  return bytes / sizeof(int);
}

static void *map_file(uintptr_t wish, size_t bytes, int sharing, int fd) {
  void *memory = mmap((void *)wish, bytes, PROT_READ | PROT_WRITE, sharing | MAP_NORESERVE, fd, 0);
  if (memory == MAP_FAILED) return 0;
  madvise(memory, bytes, MADV_DONTDUMP);
  return memory;
}

bool open_link(struct link *link, uint32_t parent) {
  *link = (struct link){0};
  if (!parent) {
    const char *value = getenv(VARIABLE);
    if (!value || strlen(value) <= SECRET_BYTES || strlen(value) >= sizeof link_variable - sizeof VARIABLE) return false;
    strcpy(secret, value);
  }
  int fds[2], count = greet(parent, fds);
  if (count > 0) link->channel = map_file(0, sizeof *link->channel, MAP_SHARED, fds[0]);
  if (count > 1 && link->channel) {
    /* With a round base, the heap's own addresses can be read off the program's pointers. */
    link->arena = map_file((uintptr_t)0x100000000000, link->channel->arena_size, MAP_SHARED, fds[1]);
    link->private_view = map_file(0, link->channel->arena_size, MAP_PRIVATE, fds[1]);
  }
  while (count > 0) close_descriptor(fds[--count]);
  if (link->channel && (!link->channel->arena_size || (link->private_view && link->arena && (parent || open_arena(link))))) return true;
  close_link(link);
  return false;
}

void close_link(struct link *link) {
  if (link->arena) munmap(link->arena, link->channel->arena_size);
  if (link->private_view) munmap(link->private_view, link->channel->arena_size);
  if (link->channel) munmap(link->channel, sizeof *link->channel);
  *link = (struct link){0};
}

/* heapsim knows that a process is gone when nobody maps its channel any more,
 * so no child may inherit it. */
void use_link(struct link link) {
  reset_channel(link.channel);
  madvise(channel, sizeof *channel, MADV_DONTFORK);
  channel->pid = owner = getpid();
}

/* go_alone lets the program run on without heapsim. Its blocks stay where they
 * are, and new ones come from its own allocator. */
void go_alone(void) {
  if (*mode == ALONE) return;
  int saved = errno;
  make_arena_private();
  *mode = ALONE;
  map_zeros(channel, sizeof *channel); /* an interrupted call may still look there */
  errno = saved;
}
