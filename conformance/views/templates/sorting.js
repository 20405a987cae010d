// A click on a heading sorts its table by that column, and a second click turns the order round.
for (const heading of document.querySelectorAll("table.sortable th")) {
  heading.querySelector("button").addEventListener("click", () => {
    const body = heading.closest("table").tBodies[0];
    const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const each of heading.parentNode.cells) each.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const text = (row) => row.cells[heading.cellIndex].textContent;
    const number = (row) => Number(text(row).replaceAll(",", "").replace("inf", "Infinity"));
    const byText = (a, b) => sign * text(a).localeCompare(text(b), "en", { numeric: true });
    const byNumber = (a, b) => isNaN(number(a)) - isNaN(number(b)) || sign * (number(a) - number(b)) || 0;
    body.append(...[...body.rows].sort(heading.classList.contains("number") ? byNumber : byText));
  });
}
