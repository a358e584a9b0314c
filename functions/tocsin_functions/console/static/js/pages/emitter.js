// All that there is for a token that may not read.

import { button } from "../components/button.js";
import { card, empty } from "../components/layout.js";
import { emitDialog } from "../dialogs/emit.js";
import { session } from "../session.js";

export function render() {
  const mayEmit = session.may("emitter");
  return card(
    {},
    empty({
      icon: "key",
      heading: "h1",
      title: mayEmit ? "This key can only emit" : "This token has no role",
      text: "To see triggers, events and firings, sign in as a viewer or an admin.",
      action: mayEmit && button("Emit an event", () => emitDialog(), { look: "primary" }),
    }),
  );
}
