// Building elements. Text is always set as text, so nothing that a user wrote becomes markup.

/** Make an element, as in `element("p.note", { title }, "text", child)`. Falsy children are left out. */
export function element(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const made = Object.assign(document.createElement(tag), properties);
  made.classList.add(...classes);
  made.append(...children.filter(Boolean));
  return made;
}

export const byId = (id) => document.getElementById(id);

export const capital = (text) => text[0].toUpperCase() + text.slice(1);

/** Make a button for an option with its key. It is no stop for Tab if the key reaches it. */
export function keyButton({ title, key, hint = "", pressed = false }, onclick) {
  const properties = {
    type: "button",
    title: hint,
    ariaPressed: String(pressed),
    tabIndex: key ? -1 : 0,
    onclick,
  };
  const label = element("span", {}, title);
  return element(
    "button.option",
    properties,
    key && key !== title && element("kbd", {}, key),
    label,
  );
}

/** Make a text box that reports every keystroke. */
export function textBox(text, label, onChange) {
  const box = element("textarea", { value: text, ariaLabel: label, rows: 1 });
  box.oninput = () => onChange(box.value.toWellFormed());
  return box;
}
