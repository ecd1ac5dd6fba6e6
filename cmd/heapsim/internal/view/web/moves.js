// Where each key and button leads from a frame.

/** @import {Frame, Move, Recording} from "heapsim/types.js" */

/** @typedef {Record<string, (frame: Frame) => Move | undefined>} Moves */

/** @param {Frame} frame */
export const isMidCall = ({ call, made }) => made.length < (call?.decisions.length ?? 0);

/** @param {Frame} frame @param {number} direction */
const jump = ({ position, recording }, direction) => ({
  call: position.call + direction * Math.max(10, Math.round((recording.last - recording.first) / 100)),
});

/**
 * Returns the moves to the findings that the page has the calls of, in order.
 * A group has one for each of its calls, and the first of them pins its block.
 * @param {Recording} recording
 * @returns {(Move & {finding: number})[]}
 */
export function findingMoves({ findings = [], first, last }) {
  const all = findings.flatMap(({ call, again = [], addr, kind }, finding) => {
    const earliest = kind === "expect failed" ? first - 1 : first; // an expect comes after its call
    const calls = [...new Set([call, ...again])].filter((n) => earliest <= n && n <= last);
    return calls.map((n) => ({ call: n, finding, pin: (n === call && addr) || null }));
  });
  return all.sort((a, b) => a.call - b.call);
}

/** @type {Moves} */
export const moves = {
  first: ({ recording }) => ({ call: recording.first - 1 }),
  last: ({ recording }) => ({ call: recording.last }),
  "next-call": (frame) => ({ call: frame.position.call + (isMidCall(frame) ? 0 : 1) }),
  "previous-call": ({ position }) => ({ call: position.call - 1 }),
  "next-decision": (frame) => {
    const { call } = frame.position;
    if (isMidCall(frame)) return { call, decision: frame.made.length + 1 };
    return call < frame.recording.last ? { call: call + 1, decision: 1 } : undefined;
  },
  "previous-decision": ({ position: { call }, made }) =>
    made.length > 1 ? { call, decision: made.length - 1 } : { call: call - 1, decision: Infinity },
  "jump-on": (frame) => jump(frame, 1),
  "jump-back": (frame) => jump(frame, -1),
  "next-finding": ({ position: { call, finding = Infinity }, recording }) => {
    const later = findingMoves(recording).filter((to) => to.call > call || (to.call === call && to.finding > finding));
    return later.find((to) => to.call === recording.findings?.[to.finding].call); // the rest of a group is passed over
  },
};
