export const $ = (id) => document.getElementById(id);

// Children that are strings become text, never markup.
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Writing the same text again would drop the user's selection, and make a screen reader repeat it.
export function setText(node, text) {
  if (node.textContent !== String(text)) node.textContent = text;
}

// Ctrl, or Cmd on a Mac, with a letter.
export const isShortcut = (event, letter) => (event.ctrlKey || event.metaKey) && event.key.toLowerCase() === letter;
export const isTyping = ({ target }) => target.matches("select, input:not([type=range], [type=checkbox])");
