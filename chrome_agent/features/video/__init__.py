"""Recording a page to an MP4, in a separate process that outlives any engine."""
