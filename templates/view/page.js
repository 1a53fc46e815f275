// The filters, and keeping the reader's place. The page reads without this.

const has = (list, value) => !value || list.split(" ").includes(value);
const storageKey = (form) => `${location.pathname}#${form.closest("article").id}`;

function applyFilters(form) {
  const article = form.closest("article");
  const standing = form.elements.standing.value;
  const who = form.elements.who.value;
  const isActive = Boolean(standing || who);
  const rows = [...article.querySelectorAll(".map tbody tr")];
  for (const row of rows) {
    row.hidden = !(has(row.dataset.standing, standing) && has(row.dataset.who, who));
  }
  const shown = new Set(rows.filter((row) => !row.hidden).map((row) => row.dataset.point));
  const showsAny = (points) => !isActive || points.split(" ").some((point) => shown.has(point));

  for (const item of article.querySelectorAll("[data-points]")) {
    item.classList.toggle("filtered", !showsAny(item.dataset.points));
  }
  for (const round of article.querySelectorAll(".round")) {
    const isShown = has(round.dataset.who, who) && (!standing || showsAny(round.dataset.speaksOf));
    round.classList.toggle("filtered", !isShown);
  }
  for (const cell of article.querySelectorAll("[data-by]")) {
    cell.classList.toggle("faded", !has(cell.dataset.by, who));
  }
  form.querySelector("output").value = isActive ? `${shown.size} of ${rows.length} points` : "";
  form.querySelector("button").hidden = !isActive;
  sessionStorage.setItem(storageKey(form), `${standing},${who}`);
}

for (const form of document.querySelectorAll(".filters")) {
  form.hidden = false;
  const [standing, who] = (sessionStorage.getItem(storageKey(form)) ?? ",").split(",");
  form.elements.standing.value = standing;
  form.elements.who.value = who;
  applyFilters(form);
  form.addEventListener("change", () => applyFilters(form));
  form.addEventListener("reset", (event) => {
    event.preventDefault();
    form.elements.standing.value = form.elements.who.value = "";
    form.elements.standing.focus({ preventScroll: true }); // the button is about to go
    applyFilters(form);
  });
}

for (const map of document.querySelectorAll(".scroll")) {
  const hint = map.parentElement.querySelector(".sideways");
  new ResizeObserver(() => {
    hint.style.display = map.scrollWidth > map.clientWidth ? "block" : "none";
  }).observe(map);
  // A browser takes what lies under the first column for visible.
  map.querySelector("thead").addEventListener("focusin", ({ target }) => {
    target.scrollIntoView({ block: "nearest", inline: "nearest" });
  });
}

// Opening a point moves what is below it, so a scroll position cannot say where the reader was.
// The entry that is being left remembers the link that was followed, and where on screen it stood.
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  const followed = [...document.links].indexOf(link);
  history.replaceState({ followed, top: link.getBoundingClientRect().top }, "");

  const target = document.querySelector(":target");
  if (target && link.getAttribute("href") === `#${target.id}`) {
    event.preventDefault(); // a browser would make no entry to go back to
    history.pushState(null, "", link.href);
    target.scrollIntoView();
    target.focus({ preventScroll: true });
  }
  if (link.dataset.row) {
    setTimeout(() => document.getElementById(link.dataset.row).focus());
  }
  if (link.hash) {
    setTimeout(() => showEntry(link.dataset.about));
  }
});

// A round can be several screens long, so go on to what it says about the point.
function showEntry(point) {
  document.querySelector(".linked")?.classList.remove("linked");
  const entry = document.querySelector(`.round:target [data-points~="${point}"]`);
  entry?.classList.add("linked");
  entry?.scrollIntoView({ block: "nearest" });
}

// A browser restores the scroll position only after these events, and in silence.
function returnToPlace() {
  const place = history.state;
  requestAnimationFrame(() =>
    setTimeout(() => {
      const link = document.links[place?.followed];
      if (!link?.getClientRects().length) return;
      link.focus({ preventScroll: true });
      scrollBy(0, link.getBoundingClientRect().top - place.top);
    }),
  );
}
addEventListener("popstate", returnToPlace);
addEventListener("pageshow", (event) => {
  const [navigation] = performance.getEntriesByType("navigation");
  if (event.persisted || navigation.type === "back_forward") returnToPlace();
});
