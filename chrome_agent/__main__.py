from chrome_agent.frontends.client import main

raise SystemExit(main())
