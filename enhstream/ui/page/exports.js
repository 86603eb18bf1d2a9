// The view and the export's format. What is exported is what is seen, so the two always suit each other.
import { buttons } from "./controls.js";
import { $, element, setText } from "./dom.js";

const FORMATS = { frames: "PNG frames", jsonl: "Measurements" };

export let style = "overlay";
let isSuggested = false; // by a format, and not chosen by the user

// `onStyle()` is called when the view changes.
export function offer({ styles, formats, alpha }, onStyle) {
  const use = (chosen, suggested) => {
    views.show((style = document.body.dataset.view = chosen));
    isSuggested = suggested;
    onStyle();
  };
  const views = buttons({ choices: styles }, (chosen) => {
    use(chosen, false);
    if (style === "cutout" && alpha[$("format").value] === false) $("format").value = formats.find((name) => alpha[name]);
  });
  $("format").onchange = $("each").onchange = () => {
    const hasAlpha = alpha[$("format").value];
    if (hasAlpha && (style === "overlay" || isSuggested)) use("cutout", true);
    if (hasAlpha === false && style === "cutout") use("replace", true);
  };
  views.show(style);
  $("styles").replaceChildren(...views.nodes);
  $("format").replaceChildren(...formats.map((value) => element("option", { value }, FORMATS[value] ?? value.toUpperCase())));
}

export const wanted = ({ alpha }) => ({ style, format: $("format").value, each: $("each").checked && $("format").value in alpha });

export function showExport({ kind, count, alpha, options, export: run }) {
  const isPicture = $("format").value in alpha;
  const what = kind === "clip" ? `Frames ${options.first} to ${options.last ?? count - 1}` : isPicture ? "This picture" : "Every saved label";
  setText($("what"), `${what}${isPicture ? ", in the view that you see" : ""}.`);
  $("each").disabled = !isPicture;
  $("export").disabled = run?.running;
  $("cancel").hidden = $("progress").hidden = !run?.running;
  $("download").hidden = !(run?.done && run.is_file);
  if (!run) return;
  if (run.frames && run.total) Object.assign($("progress"), { max: run.total, value: run.frames });
  else $("progress").removeAttribute("value");
  $("download").download = run.path.split(/[\\/]/).at(-1);
  const progress = run.frames ? `Frame ${run.frames} of ${run.total ?? "?"}` : "Following your choices";
  setText($("exported"), run.running ? progress : run.done ? `Saved as ${run.path}` : (run.error ?? "Cancelled."));
}
