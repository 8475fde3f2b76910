// Runs in the answer panel: shows the HTML that the extension sends, and hands clicks back to it.

const vscode = acquireVsCodeApi();
const main = document.querySelector("main");

window.addEventListener("message", ({ data }) => {
  main.innerHTML = data.html;
  window.scrollTo(0, 0);
});

main.addEventListener("click", (event) => {
  const link = event.target.closest("a")?.getAttribute("href");
  const button = event.target.closest("button")?.textContent;
  if (link || button) {
    event.preventDefault();
    event.stopPropagation();
    vscode.postMessage({ link, button });
  }
});

vscode.postMessage({ ready: true });
