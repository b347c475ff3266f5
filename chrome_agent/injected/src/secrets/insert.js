// Text sent as input goes to whichever frame has focus when it arrives. This cannot leave the field's document.
({ Problem, attached, enter }) => (field, text) => {
  const editingBody = attached(field) === document.body && field.isContentEditable;
  if (field.getRootNode().activeElement !== field && !editingBody) throw new Problem("no_focus");
  enter("input");
  document.execCommand("insertText", false, text);
};
