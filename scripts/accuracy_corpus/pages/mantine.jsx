import "@mantine/core/styles.css";
import "@mantine/notifications/styles.css";
import * as M from "@mantine/core";
import { isEmail, useForm } from "@mantine/form";
import { Notifications, notifications } from "@mantine/notifications";
import { COUNTRIES, dark, keep, model, refuse, save } from "./common/app.js";
import { mount, useField, useModel } from "./common/react.js";

function Invite() {
  const form = useForm({ initialValues: { email: "" }, validate: { email: isEmail("Invalid email") } });
  async function send() {
    await save();
    form.reset();
    notifications.show({ color: "green", title: "Invitation sent", message: "They have a week to accept." });
  }
  return (
    <form onSubmit={form.onSubmit(send, refuse)}>
      <M.TextInput label="Email" {...form.getInputProps("email")} />
      <M.Button type="submit">Invite</M.Button>
    </form>
  );
}

function Settings() {
  const [editing, setEditing] = useModel("editing", false);
  const [balance, setBalance] = useModel("balance", 20);
  function publish() {
    refuse();
    notifications.show({ color: "red", message: "Das Kontingent ist aufgebraucht." });
  }
  return (
    <M.SimpleGrid cols={2}>
      <M.Select label="Country" data={COUNTRIES} {...useField("country", null)} />
      <M.MultiSelect label="Markets" data={COUNTRIES} searchable {...useField("markets", [])} />
      <M.NumberInput label="Seats" min={1} max={10} {...useField("seats", 1)} />
      <M.NumberInput label="Budget" prefix="$" thousandSeparator="," {...useField("budget", "")} />
      <M.Slider thumbLabel="Volume" {...useField("volume", 40)} />
      <M.PinInput length={6} type="number" oneTimeCode onComplete={keep("code")} />
      <M.Switch label="Weekly digest" onChange={(event) => (model.digest = event.currentTarget.checked)} />
      <M.Pagination total={8} {...useField("page", 1)} />
      <Invite />
      <M.Group>
        <M.Button onClick={publish}>Publish</M.Button>
        <M.Button onClick={() => setEditing(true)}>Edit profile</M.Button>
        <M.Button onClick={() => setBalance(balance - 50)}>Add expense</M.Button>
        <M.Text c={balance < 0 ? "red" : undefined}>Balance: {balance.toFixed(2)}</M.Text>
      </M.Group>
      <M.Modal opened={editing} onClose={() => setEditing(false)} title="Edit profile">
        <M.TextInput label="Name" withAsterisk />
        <M.Button color="red">Delete account</M.Button>
      </M.Modal>
    </M.SimpleGrid>
  );
}

mount(() => (
  <M.MantineProvider forceColorScheme={dark ? "dark" : "light"}>
    <Notifications />
    <Settings />
  </M.MantineProvider>
));
