// A click on a heading sorts its table: by each cell's data-value where it has one, else by its text.
for (const heading of document.querySelectorAll("th")) {
  heading.addEventListener("click", () => {
    const body = heading.closest("table").tBodies[0];
    const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of heading.parentNode.children) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const order = (a, b) =>
      a.dataset.value && b.dataset.value
        ? a.dataset.value - b.dataset.value
        : a.textContent.localeCompare(b.textContent, undefined, { numeric: true });
    const column = heading.cellIndex;
    const rows = [...body.rows].sort((a, b) => sign * order(a.cells[column], b.cells[column]));
    for (const row of rows) body.append(row);
  });
}
