// The kinds of field. Each is one module, which exports:
//
//   draw(field, turn)       the control, as { node, press(key), enter(target) }. `press` and
//                           `enter` are optional, and return true if they used the key.
//   describe(field, value)  the value as a short text, to stand beside the dialogue
//   fault(field, value, turn)  what the value lacks, or "" if it is a whole answer
//   settle(field, value)    optional: the value to keep when the annotator moves on
//
// `turn` is the control's view of the answer, which `Sheet.view` makes.
import * as beliefs from "./beliefs.js";
import * as choice from "./choice.js";
import * as choices from "./choices.js";
import * as link from "./link.js";
import * as scale from "./scale.js";
import * as sentence from "./sentence.js";

export const KINDS = { beliefs, choice, choices, link, scale, sentence };
