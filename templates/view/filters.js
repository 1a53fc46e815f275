const has = (list, value) => !value || list.split(" ").includes(value);

function applyFilters(form) {
  const article = form.closest("article");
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
  form.querySelector("output").value = standing || who ? `${shown} of ${rows.length} points` : "";
}

const forms = document.querySelectorAll(".filters");
for (const form of forms) {
  form.hidden = false;
  form.addEventListener("change", () => applyFilters(form));
}

// The entry that is being left remembers which link was followed.
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  if (!link) return;
  history.replaceState({ followed: [...document.links].indexOf(link) }, "");
  if (link.dataset.row) {
    setTimeout(() => document.getElementById(link.dataset.row).focus());
  }
});

// A browser puts the controls' values back without a change event, and only after these events.
function afterNavigation() {
  setTimeout(() => {
    forms.forEach(applyFilters);
    document.links[history.state?.followed]?.focus({ preventScroll: true });
  });
}
addEventListener("pageshow", afterNavigation);
addEventListener("popstate", afterNavigation);
