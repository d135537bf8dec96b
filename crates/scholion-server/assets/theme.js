// Runs before the body is drawn, so that neither the wrong theme nor the prompt for a token flashes by.
document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "";
document.documentElement.classList.toggle("has-token", sessionStorage.getItem("token") !== null);
