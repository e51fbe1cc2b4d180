// What a tab keeps over a reload. The address has the token, so nothing outlasts the server.

/** Gives what was kept under this name. As the page goes, `now` says what to keep, if anything new. */
export function keptOverReload(name, now) {
  const key = `${location.pathname}${name}`;
  const kept = JSON.parse(sessionStorage.getItem(key));
  addEventListener("pagehide", () => sessionStorage.setItem(key, JSON.stringify(now() ?? kept)));
  return kept;
}
