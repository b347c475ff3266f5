"""The idle watchdog of a browser that an earlier release launched runs the sweep by this module's name."""

if __name__ == "__main__":
    import runpy

    runpy.run_module("chrome_agent.supervisor.idle_sweep", run_name="__main__")
