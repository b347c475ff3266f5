import { useCombobox, useSelect } from "downshift";
import { useState } from "react";
import { COUNTRIES, model } from "../common/app.js";
import { mount } from "../common/react.js";

function Options({ widget, items }) {
  const option = (item, index) => <li key={item} {...widget.getItemProps({ item, index })}>{item}</li>;
  return <ul {...widget.getMenuProps()}>{widget.isOpen && items.map(option)}</ul>;
}

mount(() => {
  const [items, setItems] = useState(COUNTRIES);
  const select = useSelect({ items: COUNTRIES });
  const search = useCombobox({
    items,
    onInputValueChange: ({ inputValue }) => setItems(COUNTRIES.filter((name) => name.includes(inputValue))),
  });
  Object.assign(model, { country: select.selectedItem, origin: search.selectedItem, offered: items });
  return (
    <>
      <label {...select.getLabelProps()}>Country</label>
      <div {...select.getToggleButtonProps()}>{select.selectedItem ?? "Choose"}</div>
      <Options widget={select} items={COUNTRIES} />
      <label {...search.getLabelProps()}>Origin</label>
      <input {...search.getInputProps()} />
      <Options widget={search} items={items} />
    </>
  );
});
