# frozen_string_literal: true

module PatchproofProbe
  # Listens to the object through which test-unit tells its runners what happens.
  module TestUnitMediator
    def run(*)
      report = Report.claim
      return super unless report

      report.cut_short = true if Loading.exited?($!)
      faults = nil
      add_listener(::Test::Unit::TestCase::STARTED_OBJECT) { faults = [] }
      add_listener(::Test::Unit::TestResult::FAULT) do |fault|
        if faults then faults << fault
        elsif fault.critical? then report.load_failure(nil, fault.message)
        end
      end
      add_listener(::Test::Unit::TestCase::FINISHED_OBJECT) do |test|
        TestUnitMediator.record(report, test, faults || [])
        faults = nil
      end
      super.tap { report.close(true) }
    end

    def self.record(report, test, faults)
      skips, others = faults.partition { |fault| fault.class.name.match?(/::(Omission|Pending)\z/) }
      failure = others.find(&:critical?)
      status = failure ? "failed" : (skips.empty? ? "passed" : "skipped")
      file, line = test[:source_location] || test.method(test.method_name).source_location
      name = test.local_name.sub(/\Atest: /, "")
      report.test([test.class.name, name], file, [line.to_i], status, failure&.message)
    end
  end
end
