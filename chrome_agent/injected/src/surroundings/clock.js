// Shifts the page's clock, which goes on ticking. Runs in the page's own world, before its scripts.
(/** @type {{offset_ms: number, set_at: number}} */ clock) => {
  const CHANGE = "clock:set";
  // A clock that is already there takes the new setting instead.
  if (!performance.dispatchEvent(new CustomEvent(CHANGE, { detail: clock, cancelable: true }))) return;
  performance.addEventListener(CHANGE, (event) => {
    event.preventDefault();
    const { detail } = /** @type {CustomEvent<typeof clock>} */ (event);
    if (detail.set_at > clock.set_at) clock = detail;
  });

  const { apply, construct, defineProperty, getOwnPropertyDescriptor } = Reflect;
  const RealDate = Date;
  const realNow = Date.now;
  const now = () => Math.round(realNow() + clock.offset_ms);

  /**
   * @param {any} owner
   * @param {string} name
   * @param {(native: Function, self: unknown, args: any[]) => unknown} handler
   */
  function wrap(owner, name, handler) {
    owner[name] = new Proxy(owner[name], { apply: handler });
  }

  wrap(RealDate, "now", now);
  globalThis.Date = RealDate.prototype.constructor = new Proxy(RealDate, {
    apply: () => new RealDate(now()).toString(),
    construct: (target, args, newTarget) => construct(target, args.length ? args : [now()], newTarget),
  });

  // Given no date, a formatter takes the present.
  const formats = Intl.DateTimeFormat.prototype;
  wrap(formats, "formatToParts", (native, self, [date = now()]) => apply(native, self, [date]));
  const getFormat = /** @type {Function} */ (getOwnPropertyDescriptor(formats, "format")?.get);
  defineProperty(formats, "format", {
    get() {
      const format = apply(getFormat, this, []);
      return (date = now()) => format(date);
    },
  });

  const Temporal = Reflect.get(globalThis, "Temporal");
  if (!Temporal) return;
  const instant = () => Temporal.Instant.fromEpochMilliseconds(now());
  const zoned = (zone = Temporal.Now.timeZoneId()) => instant().toZonedDateTimeISO(zone);
  wrap(Temporal.Now, "instant", instant);
  wrap(Temporal.Now, "zonedDateTimeISO", (_, __, [zone]) => zoned(zone));
  wrap(Temporal.Now, "plainDateTimeISO", (_, __, [zone]) => zoned(zone).toPlainDateTime());
  wrap(Temporal.Now, "plainDateISO", (_, __, [zone]) => zoned(zone).toPlainDate());
  wrap(Temporal.Now, "plainTimeISO", (_, __, [zone]) => zoned(zone).toPlainTime());
};
