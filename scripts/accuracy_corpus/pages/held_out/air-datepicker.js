import AirDatepicker from "air-datepicker";
import "air-datepicker/air-datepicker.css";
import english from "air-datepicker/locale/en";
import { $, expose, root } from "../common/app.js";

root.innerHTML = `<label>Start <input id="start"></label>`;
const locale = english.default ?? english;
const picker = new AirDatepicker("#start", { locale, dateFormat: "yyyy-MM-dd", startDate: new Date(2031, 2, 1) });
// The library leaves typed text to the page.
$("#start").addEventListener("change", ({ target, isTrusted }) => {
  if (isTrusted && /^\d{4}-\d\d-\d\d$/.test(target.value)) picker.selectDate(`${target.value}T00:00`);
});
expose("start", () => picker.selectedDates[0]?.toLocaleDateString("sv"));
expose("open", () => picker.visible);
