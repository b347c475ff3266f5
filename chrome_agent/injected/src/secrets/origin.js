// A blank or srcdoc frame has its maker's origin, and a sandboxed one "null".
() => () => origin;
