// Runs in the Conversation view. It shows the HTML that the extension sends, and hands back messages and clicks.

const vscode = acquireVsCodeApi();
const main = document.querySelector("main");
const input = document.querySelector("textarea");
const [refusal, commandList, context, model, send, stop] = [
  "refusal",
  "commands",
  "context",
  "model",
  "send",
  "stop",
].map((id) => document.getElementById(id));

/** A reader who is this close to the end is following the answer as it grows. */
const NEAR_END_PIXELS = 40;

let commands = [];
let highlighted = 0;

const handlers = {
  turns(turns) {
    main.replaceChildren(...turns.map(articleOf));
  },

  turn({ key, html }) {
    const article = articleWith(key);
    if (!article) {
      return;
    }
    const wasFollowing = main.scrollHeight - main.scrollTop - main.clientHeight < NEAR_END_PIXELS;
    const wasWorking = article.querySelector(".working") !== null;
    const folds = [...article.querySelectorAll("details")].map((details) => details.open);
    article.innerHTML = html;
    if (!wasWorking) {
      for (const [index, details] of article.querySelectorAll("details").entries()) {
        details.open = folds[index] ?? details.open;
      }
    } else if (wasFollowing) {
      // A draft is read at its end, and a whole answer from its start.
      main.scrollTop = article.querySelector(".draft") ? main.scrollHeight : article.offsetTop;
    }
  },

  scrollTo(key) {
    main.scrollTop = articleWith(key)?.offsetTop ?? 0;
  },

  box(box) {
    input.placeholder = box.placeholder;
    context.textContent = box.context;
    send.hidden = box.running;
    stop.hidden = !box.running;
  },

  model(name) {
    model.textContent = name;
  },

  commands(listed) {
    commands = listed;
  },

  /** What the user has typed since then stays too. */
  refusal({ reason, text }) {
    setText([text, input.value].filter(Boolean).join("\n"));
    refusal.textContent = reason;
    refusal.hidden = false;
  },

  focus() {
    input.focus();
  },
};

function articleOf({ key, html }) {
  const article = document.createElement("article");
  article.dataset.key = key;
  article.innerHTML = html;
  return article;
}

function articleWith(key) {
  return [...main.children].find((article) => article.dataset.key === key);
}

/** The text is kept, so that it outlasts a reload of the window. */
function setText(text) {
  if (input.value !== text) {
    input.value = text;
  }
  vscode.setState({ text });
  input.style.height = "auto";
  input.style.height = text ? `${input.scrollHeight}px` : "auto";
  highlighted = 0;
  drawCommands();
}

function matchingCommands() {
  const typed = /^\/([\w-]*)$/.exec(input.value);
  return typed ? commands.filter(({ name }) => name.startsWith(typed[1])) : [];
}

function drawCommands() {
  const options = matchingCommands().map(({ name, description }, index) => {
    const option = Object.assign(document.createElement("li"), { id: `command-${index}`, title: description });
    option.role = "option";
    option.ariaSelected = String(index === highlighted);
    option.append(Object.assign(document.createElement("b"), { textContent: `/${name}` }), description);
    option.addEventListener("click", () => {
      setText(`/${name} `);
      input.focus();
    });
    return option;
  });
  commandList.replaceChildren(...options);
  commandList.hidden = options.length === 0;
  input.setAttribute("aria-activedescendant", options[highlighted]?.id ?? "");
  options[highlighted]?.scrollIntoView({ block: "nearest" });
}

/** While an answer is being written, the next message waits in the box. */
function submit() {
  if (input.value.trim() && !send.hidden) {
    vscode.postMessage({ send: input.value });
    refusal.hidden = true;
    setText("");
  }
}

input.addEventListener("input", () => setText(input.value));

input.addEventListener("keydown", (event) => {
  const matching = matchingCommands();
  const completion = matching[highlighted] && `/${matching[highlighted].name}`;
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.isComposing || event.shiftKey) {
    return;
  }
  if (completion && step) {
    highlighted = (highlighted + step + matching.length) % matching.length;
    drawCommands();
  } else if (completion && (event.key === "Tab" || (event.key === "Enter" && completion !== input.value))) {
    setText(`${completion} `);
  } else if (event.key === "Enter") {
    submit();
  } else {
    return;
  }
  event.preventDefault();
});

main.addEventListener("click", (event) => {
  const target = event.target.closest("[data-action]");
  if (target) {
    event.preventDefault();
    event.stopPropagation();
    vscode.postMessage({ turn: target.closest("article").dataset.key, action: target.dataset.action });
  }
});

send.addEventListener("click", submit);
stop.addEventListener("click", () => vscode.postMessage({ button: "stop" }));
model.addEventListener("click", () => vscode.postMessage({ button: "model" }));

window.addEventListener("message", ({ data }) => {
  for (const [name, value] of Object.entries(data)) {
    if (value !== undefined) {
      handlers[name]?.(value);
    }
  }
});

setText(vscode.getState()?.text ?? "");
vscode.postMessage({ ready: true });
