// What a tab keeps across a reload. A server started with other arguments begins afresh.

export class Storage {
  constructor(launch) {
    this.launch = launch;
  }

  recall(name) {
    try {
      const kept = JSON.parse(sessionStorage.getItem(name));
      return kept?.launch === this.launch ? kept.value : null;
    } catch {
      return null;
    }
  }

  keep(name, value) {
    try {
      sessionStorage.setItem(name, JSON.stringify({ launch: this.launch, value }));
    } catch (error) {
      console.warn("This won't outlast a reload:", error); // storage is full or turned off
    }
  }
}
