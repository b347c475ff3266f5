import { Alert, Autocomplete, Button, Checkbox, Dialog, DialogActions, DialogTitle, FormControlLabel, MenuItem, TextField } from "@mui/material";
import { startTransition, useEffect, useState } from "react";
import { createRoot } from "react-dom/client";

function Clock() {
  const [ticks, setTicks] = useState(0);
  useEffect(() => void setInterval(() => setTicks((n) => n + 1), 20), []);
  return <p id="clock">tick {ticks}</p>;
}

function App() {
  const [name, setName] = useState("");
  const [code, setCode] = useState("");
  const [plan, setPlan] = useState("free");
  const [city, setCity] = useState(null);
  const [stage, setStage] = useState("Draft");
  const [asking, setAsking] = useState(false);
  const [refused, setRefused] = useState(false);
  useEffect(() => {
    if (stage === "Saving") setTimeout(async () => setStage(await (await fetch("/save?ms=150&body=Stored")).text()), 100);
  }, [stage]);
  return (
    <main>
      <TextField id="name" label="Name" value={name} onChange={(event) => setName(event.target.value)} />
      <TextField id="code" label="Code" value={code} onChange={(event) => setCode(event.target.value.toUpperCase())} />
      <TextField id="locked" label="Locked" value="fixed" onChange={() => {}} />
      <TextField id="plan" select label="Plan" value={plan} onChange={(event) => setPlan(event.target.value)}>
        <MenuItem value="free">Free</MenuItem>
        <MenuItem value="pro">Pro</MenuItem>
      </TextField>
      <Autocomplete id="city" options={["Oslo", "Osaka", "Lima"]} value={city} onChange={(_, chosen) => setCity(chosen)}
        renderInput={(params) => <TextField {...params} label="City" />} />
      <FormControlLabel control={<Checkbox />} label="Terms" />
      <Button id="save" onClick={() => startTransition(() => setStage("Saving"))}>Save</Button>
      <Button id="dead">Nothing</Button>
      <Button id="delete" onClick={() => setAsking(true)}>Delete</Button>
      <Button id="pay" onClick={() => fetch("/pay?ms=100").then(() => setRefused(true))}>Pay</Button>
      {refused && <Alert severity="error">Card declined</Alert>}
      <Dialog open={asking}>
        <DialogTitle>Really delete?</DialogTitle>
        <DialogActions><Button onClick={() => setAsking(false)}>Cancel</Button></DialogActions>
      </Dialog>
      <p id="model">{[name, plan, city, stage].join("|")}</p>
      {location.hash === "#clock" && <Clock />}
    </main>
  );
}

createRoot(document.getElementById("root")).render(<App />);
