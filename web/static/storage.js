// What the browser keeps: `tab` across a reload, and `browser` for every tab and across restarts.

function store(area) {
  return {
    recall(name) {
      try {
        return JSON.parse(window[area].getItem(name));
      } catch {
        return null;
      }
    },

    keep(name, value) {
      try {
        window[area].setItem(name, JSON.stringify(value));
        return true;
      } catch (error) {
        console.warn("This won't outlast a reload:", error); // storage is full or turned off
        return false;
      }
    },
  };
}

export const tab = store("sessionStorage");
export const browser = store("localStorage");
