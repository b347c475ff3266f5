// How the tracker and the probe, which both begin with this file, name whose work something is.
//
// A cause is a number: an action's id; that id plus a half for work that is only probably the action's;
// or one of these, for work known to be somebody else's.

const OTHER = -1;
// The pointer on its way to a click.
const APPROACH = -2;
