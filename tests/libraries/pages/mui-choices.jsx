import { Autocomplete, Dialog, MenuItem, Slider, TextField } from "@mui/material";
import { useState } from "react";
import { createRoot } from "react-dom/client";

const PLANS = ["Free", "Pro", "Pro Max"];
const CITIES = ["Oslo", "Osaka", "Lima"];

function Form() {
  const [model, setModel] = useState({ plan: "free", extras: ["Free"], city: null, stops: ["Lima"], remote: null, level: 20 });
  const [found, setFound] = useState([]);
  window.model = model;
  const set = (key) => (event, chosen) => setModel({ ...model, [key]: /plan|extras/.test(key) ? event.target.value : chosen });
  const input = (label) => (params) => <TextField {...params} label={label} />;
  const search = (_, text) => fetch("/search?ms=200").then(() => setFound(text ? CITIES.filter((city) => city.startsWith(text)) : []));
  return (
    <main style={{ width: 400, padding: 30 }}>
      <TextField id="plan" select label="Plan" value={model.plan} onChange={set("plan")}>
        {PLANS.map((plan) => <MenuItem key={plan} value={plan.toLowerCase().replace(" ", "-")}>{plan}</MenuItem>)}
      </TextField>
      <TextField id="locked" select label="Locked" value="Free" onChange={() => {}}>
        {PLANS.map((plan) => <MenuItem key={plan} value={plan}>{plan}</MenuItem>)}
      </TextField>
      <TextField id="extras" select label="Extras" value={model.extras} onChange={set("extras")} slotProps={{ select: { multiple: true } }}>
        {PLANS.map((plan) => <MenuItem key={plan} value={plan}>{plan}</MenuItem>)}
      </TextField>
      <Autocomplete id="city" options={CITIES} value={model.city} onChange={set("city")} renderInput={input("City")} />
      <Autocomplete id="stops" multiple options={CITIES} value={model.stops} onChange={set("stops")} renderInput={input("Stops")} />
      <Autocomplete id="remote" options={found} value={model.remote} onChange={set("remote")} onInputChange={search} renderInput={input("Remote")} />
      <Slider aria-label="Level" value={model.level} onChange={set("level")} />
    </main>
  );
}

createRoot(document.getElementById("root")).render(location.hash === "#dialog" ? <Dialog open onClose={() => (window.left = true)}><Form /></Dialog> : <Form />);
