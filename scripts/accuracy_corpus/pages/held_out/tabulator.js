import { TabulatorFull } from "tabulator-tables";
import "tabulator-tables/dist/css/tabulator.css";
import { CUSTOMERS, expose, refuse, root } from "../common/app.js";

const table = new TabulatorFull(root.appendChild(document.createElement("div")), {
  height: 320,
  selectableRows: 1,
  data: CUSTOMERS.map((name, id) => ({ id, name, credit: 10 })),
  columns: [
    { title: "Name", field: "name", width: 200 },
    { title: "Credit", field: "credit", width: 200, editor: "input", validator: "max:100" },
  ],
});
table.on("validationFailed", refuse);
expose("credit", () => Number(table.getData()[0].credit));
expose("sorted", () => table.getSorters()[0]?.field);
expose("selected", () => table.getSelectedData()[0]?.name);
