/* Call frame information: the tables in .eh_frame, which every function has so
 * that exceptions can pass through it. A function's entry (FDE) and the one
 * that it shares with others (CIE) hold a little program, which says after
 * each instruction where the caller's registers are. We follow only the three
 * that a walk needs. The format is in section 6.4 of the DWARF standard. */

#include "frames.h"

#include <string.h>

#if defined __x86_64__
enum { FP = 6, SP = 7 };
static const uint8_t sigreturn_code[] = {0x48, 0xc7, 0xc0, 15, 0, 0, 0, 0x0f}; /* mov $15, %rax; syscall */
#elif defined __aarch64__
enum { FP = 29, SP = 31 };
static const uint8_t sigreturn_code[] = {0x68, 0x11, 0x80, 0xd2, 0x01, 0, 0, 0xd4}; /* mov x8, #139; svc 0 */
#elif defined __i386__
enum { FP = 5, SP = 4 };
static const uint8_t sigreturn_code[] = {0xb8, 173, 0, 0, 0, 0xcd, 0x80}; /* mov $173, %eax; int $0x80 */
#else
#error "heapsim can follow a program's stack only on amd64, arm64 and 386"
#endif

/* libgcc finds an FDE. Since glibc 2.35 that takes no lock. */
struct bases { void *text, *data, *function; };
const uint8_t *_Unwind_Find_FDE(void *pc, struct bases *);

enum instruction {
  NOP = 0x00, ADVANCE_LOC1 = 0x02, ADVANCE_LOC2, ADVANCE_LOC4, OFFSET_EXTENDED, RESTORE_EXTENDED,
  UNDEFINED, SAME_VALUE, REGISTER, REMEMBER_STATE, RESTORE_STATE, DEF_CFA, DEF_CFA_REGISTER,
  DEF_CFA_OFFSET, DEF_CFA_EXPRESSION, EXPRESSION, OFFSET_EXTENDED_SF, DEF_CFA_SF, DEF_CFA_OFFSET_SF,
  VAL_OFFSET, VAL_OFFSET_SF, VAL_EXPRESSION, NEGATE_RA_STATE = 0x2d, ARGS_SIZE,
  ADVANCE_LOC = 0x40, OFFSET = 0x80, RESTORE = 0xc0 /* these have an operand in their low six bits */
};
enum { OP_DEREF = 0x06, OP_BREG0 = 0x70 };
enum { MAX_REMEMBERED = 8 };

struct program {
  const uint8_t *next, *end;
  uintptr_t location, target; /* it stops when the first has passed the second */
  uintptr_t since, length;    /* where the rule last changed, and the size of the function */
  int64_t code_unit, data_unit;
  uint64_t return_register;
  struct rule rule, initial, remembered[MAX_REMEMBERED];
  int remembered_count;
};

static uint64_t fixed(struct program *p, size_t bytes) {
  uint64_t value = 0;
  memcpy(&value, p->next, bytes); /* all our machines are little-endian */
  p->next += bytes;
  return value;
}

static uint64_t unsigned_leb(struct program *p) {
  uint64_t value = 0;
  for (int shift = 0;; shift += 7) {
    value |= (uint64_t)(*p->next & 0x7f) << (shift & 63);
    if (*p->next++ < 0x80) return value;
  }
}

static int64_t signed_leb(struct program *p) {
  const uint8_t *start = p->next;
  uint64_t value = unsigned_leb(p);
  int bits = 7 * (p->next - start);
  return bits < 64 && p->next[-1] & 0x40 ? value - ((uint64_t)1 << bits) : value;
}

static void place(struct program *p, uint64_t reg, enum origin origin, int64_t offset) {
  if (reg == FP) p->rule.fp = origin, p->rule.fp_offset = offset;
  if (reg == p->return_register) p->rule.return_address = origin, p->rule.return_offset = offset;
}

static void restore(struct program *p, uint64_t reg) {
  if (reg == FP) place(p, reg, p->initial.fp, p->initial.fp_offset);
  else place(p, reg, p->initial.return_address, p->initial.return_offset);
}

static enum origin based_on(uint64_t reg) { return reg == SP ? SP_PLUS : reg == FP ? FP_PLUS : NOWHERE; }

/* Compilers write an expression only where they realign the stack, and then it
 * means "stored at fp + offset". The CFA's ends in a load, and a register's
 * leaves the load unsaid. */
static enum origin expression(struct program *p, bool ends_in_load, int32_t *offset) {
  uint64_t length = unsigned_leb(p);
  const uint8_t *end = p->next + length;
  bool known = length >= 2 && *p->next++ == OP_BREG0 + FP;
  if (known) *offset = signed_leb(p);
  known = known && p->next + ends_in_load == end && (!ends_in_load || *p->next == OP_DEREF);
  p->next = end;
  return known ? AT_FP : NOWHERE;
}

/* obey carries out one instruction, or returns false if it cannot. */
static bool obey(struct program *p) {
  uint8_t code = *p->next++;
  uint64_t operand = code & 0x3f;
  int32_t offset = 0;
  switch (code < ADVANCE_LOC ? code : code & 0xc0) {
  case ADVANCE_LOC: p->location += operand * p->code_unit; break;
  case ADVANCE_LOC1:
  case ADVANCE_LOC2:
  case ADVANCE_LOC4: p->location += fixed(p, 1 << (code - ADVANCE_LOC1)) * p->code_unit; break;

  case DEF_CFA: p->rule.cfa = based_on(unsigned_leb(p)); /* fall through */
  case DEF_CFA_OFFSET: p->rule.cfa_offset = unsigned_leb(p); break;
  case DEF_CFA_SF: p->rule.cfa = based_on(unsigned_leb(p)); /* fall through */
  case DEF_CFA_OFFSET_SF: p->rule.cfa_offset = signed_leb(p) * p->data_unit; break;
  case DEF_CFA_REGISTER: p->rule.cfa = based_on(unsigned_leb(p)); break;
  case DEF_CFA_EXPRESSION: p->rule.cfa = expression(p, true, &p->rule.cfa_offset); break;

  case OFFSET_EXTENDED: operand = unsigned_leb(p); /* fall through */
  case OFFSET: place(p, operand, AT_CFA, unsigned_leb(p) * p->data_unit); break;
  case OFFSET_EXTENDED_SF: operand = unsigned_leb(p), place(p, operand, AT_CFA, signed_leb(p) * p->data_unit); break;
  case RESTORE_EXTENDED: operand = unsigned_leb(p); /* fall through */
  case RESTORE: restore(p, operand); break;
  case SAME_VALUE: place(p, unsigned_leb(p), UNCHANGED, 0); break;
  case UNDEFINED: place(p, unsigned_leb(p), NOWHERE, 0); break;
  case REGISTER:
  case VAL_OFFSET:
  case VAL_OFFSET_SF: place(p, unsigned_leb(p), NOWHERE, 0), unsigned_leb(p); break;
  case EXPRESSION:
  case VAL_EXPRESSION: {
    operand = unsigned_leb(p);
    enum origin origin = expression(p, false, &offset);
    place(p, operand, code == EXPRESSION ? origin : NOWHERE, offset);
    break;
  }

  case REMEMBER_STATE:
    if (p->remembered_count == MAX_REMEMBERED) return false;
    p->remembered[p->remembered_count++] = p->rule;
    break;
  case RESTORE_STATE:
    if (p->remembered_count == 0) return false;
    p->rule = p->remembered[--p->remembered_count];
    break;
  case ARGS_SIZE: unsigned_leb(p); break;
  case NOP:
  case NEGATE_RA_STATE: break;
  default: return false;
  }
  return true;
}

static bool run(struct program *p) {
  while (p->next < p->end && p->location <= p->target) {
    p->since = p->location;
    if (!obey(p)) return false;
  }
  if (p->location <= p->target) p->since = p->location;
  return true;
}

/* enter reads the start of a CIE or FDE, and returns an FDE's CIE. */
static const uint8_t *enter(struct program *p, const uint8_t *entry) {
  p->next = entry;
  p->end = entry + 4 + fixed(p, 4);
  return entry + 4 - fixed(p, 4);
}

static uint64_t address(struct program *p, uint8_t encoding) {
  int size = encoding & 7; /* a word, LEB128, or 2, 4 or 8 bytes */
  return size == 1 ? unsigned_leb(p) : fixed(p, size == 0 ? sizeof(void *) : size < 4 ? 1u << (size - 1) : 8);
}

/* follow runs the CIE's program and then the FDE's. A string of letters in the
 * CIE says what optional fields the two have. */
static bool follow(struct program *p, const uint8_t *fde) {
  enter(p, enter(p, fde));
  uint8_t version = *p->next++, address_encoding = 0;
  const char *letters = (const char *)p->next;
  p->next += strlen(letters) + 1;
  p->code_unit = unsigned_leb(p);
  p->data_unit = signed_leb(p);
  p->return_register = version == 1 ? *p->next++ : unsigned_leb(p);
  bool has_fields = *letters == 'z';
  if (has_fields) {
    uint64_t length = unsigned_leb(p);
    const uint8_t *end = p->next + length;
    for (; *letters; letters++) {
      if (*letters == 'R') address_encoding = *p->next++;
      if (*letters == 'P') address(p, *p->next++);
      if (*letters == 'L') p->next++;
    }
    p->next = end;
  }
  if (version > 3 || *letters || !run(p)) return false;
  p->initial = p->rule;

  enter(p, fde);
  address(p, address_encoding); /* the function's start, which libgcc has told us */
  p->length = address(p, address_encoding);
  uint64_t length = has_fields ? unsigned_leb(p) : 0;
  p->next += length;
  return run(p);
}

/* read_rule returns the rule for the frame that a return address lies in. */
struct rule read_rule(uintptr_t pc) {
  if (is_readable(pc) && memcmp((void *)pc, sigreturn_code, sizeof sigreturn_code) == 0)
    return (struct rule){.cfa = IN_CONTEXT};

  /* A call that never returns may be its function's last instruction. */
  uintptr_t call = pc - 1;
  struct bases bases;
  const uint8_t *fde = _Unwind_Find_FDE((void *)call, &bases);
  if (!fde) return (struct rule){.cfa = NOWHERE};
  struct program p = {.location = (uintptr_t)bases.function, .target = call, .rule = {.return_address = UNCHANGED, .fp = UNCHANGED}};
  if (!follow(&p, fde)) return (struct rule){.cfa = NOWHERE};
  uintptr_t until = p.location > call ? p.location : (uintptr_t)bases.function + p.length;
  p.rule.below = call - p.since;
  p.rule.span = until - p.since - 1;
  return p.rule;
}
