// The list of objects, one of which is selected.
import { $, element } from "./dom.js";

let listed;

export function coloured(node, colour) {
  node.style.setProperty("--colour", colour ?? "");
  return node;
}

// `actions(object, button)` gives the selected one's further controls.
export function showObjects(objects, selected, onSelect, actions = () => []) {
  const now = JSON.stringify([objects.map(({ id, name, hidden }) => [id, name, hidden]), selected?.name]);
  if (now === listed) return;
  listed = now;
  const hadFocus = $("objects").contains(document.activeElement);
  const rows = objects.map((object) => {
    const button = element("button", { ariaPressed: object === selected, onclick: () => onSelect(object) }, object.name);
    const more = object === selected ? actions(object, button) : [];
    return coloured(element("div", { className: object.hidden ? "object unseen" : "object" }, button, ...more), object.colour);
  });
  $("objects").replaceChildren(...rows);
  if (hadFocus) $("objects").querySelector("[aria-pressed=true]")?.focus();
}

// A field in place of an object's button, until Enter, Escape or a click elsewhere.
export function rename(button, onName) {
  const field = element("input", { value: button.textContent, ariaLabel: "Name", maxLength: 60 });
  field.onblur = () => {
    field.onblur = null;
    field.replaceWith(button);
    const name = field.value.trim();
    if (name && name !== button.textContent) onName(name);
  };
  field.onkeydown = ({ key }) => {
    if (key === "Escape") field.value = "";
    if (key === "Escape" || key === "Enter") field.blur();
  };
  button.replaceWith(field);
  field.focus();
  field.select();
}
