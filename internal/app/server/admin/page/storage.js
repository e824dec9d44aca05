// What the page remembers. A browser may forbid any use of its storage, and the page then remembers until it is reloaded.

export function remembered(area, name) {
  const attempt = (use) => {
    try {
      return use(window[area]);
    } catch {
      return null;
    }
  };
  let value = attempt((storage) => storage.getItem(name));
  return {
    get: () => value,
    set(newValue) {
      value = newValue;
      attempt((storage) => (value === null ? storage.removeItem(name) : storage.setItem(name, value)));
    },
  };
}
