// What scripts/js/build.js provides to the modules of a bundle.

/** The name of the isolated world, and the prefix of the events between the probe and the tracker. */
declare const channel: string;

/** Skips the rest of the bundle. Only for a module's top level, where the build turns it into `return`. */
declare function exitBundle(): never;

/** Set by probe/core.js, in the isolated world only. */
declare var probe: object | undefined;
