import "primeicons/primeicons.css";
import { Button } from "primereact/button";
import { Calendar } from "primereact/calendar";
import { Checkbox } from "primereact/checkbox";
import { ConfirmDialog, confirmDialog } from "primereact/confirmdialog";
import { Dropdown } from "primereact/dropdown";
import { InputNumber } from "primereact/inputnumber";
import { InputOtp } from "primereact/inputotp";
import { MultiSelect } from "primereact/multiselect";
import { Paginator } from "primereact/paginator";
import "primereact/resources/themes/lara-dark-blue/theme.css";
import { Slider } from "primereact/slider";
import { TabPanel, TabView } from "primereact/tabview";
import { Tag } from "primereact/tag";
import { Toast } from "primereact/toast";
import { useRef } from "react";
import { COUNTRIES, CUSTOMERS, expose, model, refuse, save } from "../common/app.js";
import { mount, useModel } from "../common/react.js";

function useValue(key, initial, event = "onChange") {
  const [value, set] = useModel(key, initial);
  return { value, [event]: (change) => set(change.value) };
}

expose("day", () => model.due?.toLocaleDateString("sv"));
document.body.style = "background: var(--surface-ground); color: var(--text-color)";
mount(() => {
  const toast = useRef();
  const [terms, setTerms] = useModel("terms", false);
  const [first, setFirst] = useModel("first", 0);
  const [tab, setTab] = useModel("tab", 0);
  const say = (severity, detail) => toast.current.show({ severity, detail });
  function send() {
    refuse();
    say("error", "La casella è piena");
  }
  function move() {
    model.asked = true;
    confirmDialog({ header: "Name in use", message: "The folder already has such a file. Replace it?", accept: save });
  }
  return (
    <div style={{ display: "grid", gridTemplateColumns: "1fr 1fr", gap: 16 }}>
      <Dropdown id="country" options={COUNTRIES} placeholder="Country" {...useValue("country", null)} />
      <Dropdown id="customer" options={CUSTOMERS} virtualScrollerOptions={{ itemSize: 38 }} {...useValue("customer", null)} />
      <MultiSelect id="markets" options={COUNTRIES} placeholder="Markets" {...useValue("markets", [])} />
      <Calendar inputId="due" dateFormat="yy-mm-dd" {...useValue("due", null)} />
      <InputNumber inputId="price" mode="currency" currency="USD" locale="en-US" {...useValue("price", null, "onValueChange")} />
      <InputNumber inputId="seats" max={10} {...useValue("seats", null, "onValueChange")} />
      <InputOtp integerOnly {...useValue("code", "")} />
      <Slider aria-label="Volume" {...useValue("volume", 50)} />
      <label><Checkbox checked={terms} onChange={(event) => setTerms(event.checked)} /> Terms</label>
      <Paginator first={first} rows={10} totalRecords={50} onPageChange={(event) => setFirst(event.first)} />
      <TabView activeIndex={tab} onTabChange={(event) => setTab(event.index)}>
        <TabPanel header="Summary">Two products.</TabPanel>
        <TabPanel header="Stock">Bamboo watch <Tag severity="danger" value="Sold out" /></TabPanel>
      </TabView>
      <div>
        <Button label="Salva" onClick={() => save().then(() => say("success", "Dati salvati"))} />
        <Button label="Invia" onClick={send} />
        <Button label="Move" onClick={move} />
      </div>
      <Toast ref={toast} />
      <ConfirmDialog />
    </div>
  );
});
