from chrome_agent.frontends.main import main

raise SystemExit(main())
