"""kt-agent beside Apache Flume and rsyslog."""
