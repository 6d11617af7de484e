// The second click of a double one would send a form again: a second backtest, or the answer to a warning not yet read.
addEventListener(
  "click",
  (event) => {
    const button = event.target.closest("button, input");
    if (event.detail > 1 && button?.form && button.type === "submit") event.preventDefault();
  },
  { capture: true },
);
