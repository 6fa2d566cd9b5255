// Chooses light or dark. A classic script in the head, so that the first paint is already right.
{
  const system = matchMedia("(prefers-color-scheme: dark)");
  /** @type {string | null} */
  let chosen = null;
  const systemTheme = () => (system.matches ? "dark" : "light");
  const apply = () => {
    const theme = chosen ?? systemTheme();
    document.documentElement.dataset.theme = theme;
    document.querySelector("meta[name=theme-color]")?.setAttribute("content", theme === "dark" ? "#191512" : "#f6f0e5");
  };

  try {
    chosen = localStorage.getItem("theme");
  } catch {
    // Storage is blocked: follow the system.
  }
  apply();
  system.addEventListener("change", apply);
  window.addEventListener("storage", ({ key, newValue }) => {
    if (key !== "theme") return;
    chosen = newValue;
    apply();
  });

  addEventListener("switch-theme", () => {
    const next = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
    chosen = next === systemTheme() ? null : next;
    apply();
    try {
      if (chosen) localStorage.setItem("theme", chosen);
      else localStorage.removeItem("theme");
    } catch {
      // The choice lasts for this page only.
    }
  });
}
