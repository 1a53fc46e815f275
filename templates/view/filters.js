for (const form of document.querySelectorAll(".filters")) {
  const article = form.closest("article");
  const has = (list, value) => !value || list.split(" ").includes(value);
  form.hidden = false;
  form.addEventListener("change", () => {
    const standing = form.elements.standing.value;
    const who = form.elements.who.value;
    const rows = [...article.querySelectorAll(".map tbody tr")];
    for (const row of rows) {
      row.hidden = !(has(row.dataset.standing, standing) && has(row.dataset.who, who));
    }
    for (const cell of article.querySelectorAll("[data-by]")) {
      cell.classList.toggle("faded", !has(cell.dataset.by, who));
    }
    for (const round of article.querySelectorAll(".round")) {
      round.classList.toggle("filtered", !has(round.dataset.who, who));
    }
    const shown = rows.filter((row) => !row.hidden).length;
    form.querySelector("output").value = `${shown} of ${rows.length} points`;
  });
}
