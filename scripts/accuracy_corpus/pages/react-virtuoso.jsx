import { Virtuoso } from "react-virtuoso";
import { CUSTOMERS } from "./common/app.js";
import { mount, useModel } from "./common/react.js";

mount(() => {
  const [open, setOpen] = useModel("open", null);
  const row = (_, name) => (
    <div style={{ height: 32 }}>
      <button onClick={() => setOpen(name)}>{name}</button>
    </div>
  );
  return (
    <>
      <h1>{open ?? "Customers"}</h1>
      <Virtuoso style={{ height: 320 }} data={CUSTOMERS} itemContent={row} />
    </>
  );
});
