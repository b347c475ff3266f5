// The state of each permission as the page is told it, or null for one that it cannot ask about.
() => (/** @type {PermissionDescriptor[]} */ descriptors) =>
  Promise.all(descriptors.map((each) => navigator.permissions.query(each).then(({ state }) => state, () => null)));
