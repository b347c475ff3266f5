import * as A from "react-aria-components";
import "./react-aria.css";
import { COUNTRIES, keep, model, refuse } from "./common/app.js";
import { mount } from "./common/react.js";

const countries = (
  <A.Popover>
    <A.ListBox>
      {COUNTRIES.map((name) => (
        <A.ListBoxItem key={name} id={name}>{name}</A.ListBoxItem>
      ))}
    </A.ListBox>
  </A.Popover>
);
const segments = <A.DateInput>{(segment) => <A.DateSegment segment={segment} />}</A.DateInput>;

mount(() => (
  <A.I18nProvider locale="en-US">
    <A.Select onSelectionChange={keep("country")}>
      <A.Label>Country</A.Label>
      <A.Button><A.SelectValue /></A.Button>
      {countries}
    </A.Select>
    <A.ComboBox onSelectionChange={keep("origin")}>
      <A.Label>Origin</A.Label>
      <A.Input />
      <A.Button>▼</A.Button>
      {countries}
    </A.ComboBox>
    <A.DateField onChange={(date) => (model.birthday = String(date))}>
      <A.Label>Birthday</A.Label>
      {segments}
    </A.DateField>
    <A.NumberField formatOptions={{ style: "currency", currency: "EUR" }} onChange={keep("price")}>
      <A.Label>Price</A.Label>
      <A.Input />
    </A.NumberField>
    <A.Slider defaultValue={30} onChange={keep("opacity")}>
      <A.Label>Opacity</A.Label>
      <A.SliderTrack><A.SliderThumb /></A.SliderTrack>
    </A.Slider>
    <A.MenuTrigger onOpenChange={keep("menu")}>
      <A.Button>Actions</A.Button>
      <A.Popover>
        <A.Menu>
          <A.MenuItem>Duplicate</A.MenuItem>
          <A.MenuItem style={{ color: "#b3261e" }}>Delete</A.MenuItem>
        </A.Menu>
      </A.Popover>
    </A.MenuTrigger>
    <A.Tabs onSelectionChange={keep("tab")}>
      <A.TabList aria-label="Builds">
        <A.Tab id="passed">Passed</A.Tab>
        <A.Tab id="failed">Failed</A.Tab>
      </A.TabList>
      <A.TabPanel id="passed">12 builds passed this week.</A.TabPanel>
      <A.TabPanel id="failed">3 builds failed this week.</A.TabPanel>
    </A.Tabs>
    <A.Form onInvalid={refuse}>
      <A.TextField isRequired>
        <A.Label>Username</A.Label>
        <A.Input />
        <A.FieldError />
      </A.TextField>
      <A.Button type="submit">Register</A.Button>
    </A.Form>
  </A.I18nProvider>
));
