"""kt-broker beside one Apache Kafka node."""
