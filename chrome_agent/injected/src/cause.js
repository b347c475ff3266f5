// How the tracker and the probe, which both import this file, name whose work something is.
//
// A cause is a number: an action's id; that id plus a half for work that is only probably the action's;
// or one of these, for work known to be somebody else's.

export const OTHER = -1;
// The pointer on its way to a click.
export const APPROACH = -2;
