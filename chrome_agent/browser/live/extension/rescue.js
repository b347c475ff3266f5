// Runtime.terminateExecution, which Chrome refuses to extensions, out of a pause and a terminating resume.
//
// A stuck page cannot turn its debugger on, so that is done beforehand, with breakpoints off. An agent
// that turns the debugger on itself gets it fresh, and all of its events.

export class Rescue {
  #send;
  #agentDebugs = false;
  #armed = false;
  #paused = null;

  constructor(send) {
    this.#send = send;
  }

  call(method, params) {
    if (method === "Live.armRescue") return this.#arm();
    if (method === "Runtime.terminateExecution" && (this.#armed || this.#agentDebugs)) return this.#terminate();
    if (method === "Debugger.enable" && !this.#agentDebugs) {
      this.#agentDebugs = true;
      if (this.#armed) this.#send("Debugger.disable").catch(() => {});
    }
    const answer = this.#send(method, params);
    if (method === "Debugger.disable") {
      this.#agentDebugs = false;
      if (this.#armed) this.#arm().catch(() => {});
    }
    return answer;
  }

  // Whether the event is none of the agent's business.
  swallows(method) {
    if (method === "Debugger.paused" && (this.#paused || !this.#agentDebugs)) {
      const paused = this.#paused ?? (() => {});
      this.#send("Debugger.resume", { terminateOnResume: Boolean(this.#paused) }).then(paused, paused);
      this.#paused = null;
      return true;
    }
    return method.startsWith("Debugger.") && !this.#agentDebugs;
  }

  async #arm() {
    this.#armed = true;
    if (this.#agentDebugs) return;
    await Promise.all([
      this.#send("Debugger.enable", { maxScriptsCacheSize: 0 }),
      this.#send("Debugger.setBreakpointsActive", { active: false }),
    ]);
  }

  #terminate() {
    return new Promise((resolve, reject) => {
      this.#paused = resolve;
      this.#send("Debugger.pause").catch(reject);
      // If the page comes free by itself, the pause lands on an innocent script, which must go on.
      const spare = () => {
        if (this.#paused === resolve) this.#paused = null;
        resolve();
      };
      this.#send("Runtime.getIsolateId").then(spare, spare);
    });
  }
}
